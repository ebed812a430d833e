"""Changes and previews the shop's policy."""
