"""What several kinds of model share in training."""
