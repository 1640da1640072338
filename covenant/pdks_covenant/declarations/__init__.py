"""What a config may declare, and how it compiles. Only this folder loads pydantic."""
