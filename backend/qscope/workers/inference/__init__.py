"""The process that plays for viewers, evaluates, and answers all else that needs torch or an environment."""
