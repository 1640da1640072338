"""From any text to ranked passages, with no model."""
