"""Where owners talk to personas, and the chat commands that every channel shares."""
