"""The jobs that open files and choose among the layers: translate, rescore, rerank and tune."""
