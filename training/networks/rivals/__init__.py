"""The neural systems that Chen et al. 2017 compare against."""
