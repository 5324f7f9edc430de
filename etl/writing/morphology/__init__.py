"""Regular forms and compounds: those of unknown source words, and the target's compounds."""
