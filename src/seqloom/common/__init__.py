"""What every layer may use: errors, files, atomic writes, languages and devices."""
