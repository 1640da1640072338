"""Run the steps of a CI run around `pdks verify --ci`."""
