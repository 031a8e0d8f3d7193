# The endpoints, judges, teachers and pools that jobs may name: see docs/reference/security.md.
{}
