"""One file a command. Each joins the other folders, and returns its result without printing it."""
