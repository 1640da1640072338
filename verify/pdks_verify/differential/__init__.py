"""Run old and new code on the same inputs. A language fills `script.Language`, and gets a row in `probe`."""
