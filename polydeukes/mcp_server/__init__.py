"""Serve our read and verify commands over MCP, as tools for an agent."""
