"""The REST interface: thin views over services and queries, one file per resource."""
