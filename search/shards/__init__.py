"""Where are the pages? One index, or many that answer as one."""
