"""Packs: rules, kept as data, against steps that lose work or show secrets."""
