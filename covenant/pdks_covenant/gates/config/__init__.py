"""The config's keys for gates, checked and compiled."""
