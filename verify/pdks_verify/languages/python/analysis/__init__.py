"""What the probes know of Python projects. Nothing here runs their code outside the sandbox."""
