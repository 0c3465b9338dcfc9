"""Readers for researchers' own tables, arrays and image folders."""
