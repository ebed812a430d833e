"""What every request passes through: size limits, the content policy and error pages."""
