"""sacctmgr: accounts, their users, and who administers."""
