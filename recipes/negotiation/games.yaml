# Evaluates by playing a whole game on each held-out topic.
extends: negotiation
data:
  eval: { type: generator, name: negotiation, options: { statesPerTopic: 1 } }
environment:
  {
    type: recipe,
    name: negotiation,
    history: false,
    maxTurns: 15,
    evalOnly: true,
  }
rewards:
  - { type: recipe, function: negotiation }
  - { type: environment, name: final }
  - { type: environment, name: moves }
eval: { metric: reward }
