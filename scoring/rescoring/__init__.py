"""What another decoder's hypotheses need before models can score them."""
