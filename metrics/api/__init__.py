"""What the command line and the notebook share: options in, a `Result` out."""
