"""The session store, the server middleware and the live panel's mount."""
