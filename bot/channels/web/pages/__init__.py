"""One module for each entry of the navigation. `view` says how to write one."""
