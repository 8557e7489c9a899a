"""The translation memory: approved translations, and the search for the nearest one."""
