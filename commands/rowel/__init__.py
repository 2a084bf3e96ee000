"""The rowel command, which starts and stops the daemons. Nothing else imports them."""
