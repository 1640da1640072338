"""Run untrusted commands in a throwaway copy of a tree."""
