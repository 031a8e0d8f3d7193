# The endpoints, judges, teachers and pools that jobs may name: see docs/own-rewards.md.
{}
