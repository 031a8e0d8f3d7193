/** Whether NetworkPolicies let one pod call another, by Kubernetes' rules. */

export function allows(policies, from, to, port: number): boolean {
  const portName = to.spec.containers[0].ports.find(
    ({ containerPort }) => containerPort === port,
  )?.name;
  const sides = [
    { type: "Ingress", rules: "ingress", peers: "from", own: to, peer: from },
    { type: "Egress", rules: "egress", peers: "to", own: from, peer: to },
  ];
  return sides.every(({ type, rules, peers, own, peer }) => {
    const { namespace, labels } = own.metadata;
    const binding = policies.filter(
      ({ metadata, spec }) =>
        metadata.namespace === namespace &&
        spec.policyTypes.includes(type) &&
        selects(spec.podSelector, labels),
    );
    const isPeer = ({ namespaceSelector, podSelector = {} }) =>
      selects(podSelector, peer.metadata.labels) &&
      (namespaceSelector
        ? selects(namespaceSelector, {
            "kubernetes.io/metadata.name": peer.metadata.namespace,
          })
        : peer.metadata.namespace === namespace);
    const isPort = (entry) => [port, portName].includes(entry.port);
    const admits = (rule) =>
      (rule.ports?.some(isPort) ?? true) && (rule[peers]?.some(isPeer) ?? true);
    return (
      binding.length === 0 ||
      binding.some(({ spec }) => spec[rules]?.some(admits))
    );
  });
}

export function selects({ matchLabels = {}, matchExpressions = [] }, labels) {
  return (
    Object.entries(matchLabels).every(([key, is]) => labels[key] === is) &&
    matchExpressions.every(({ key, operator, values }) => {
      if (operator !== "In") throw new Error(`${operator} is new.`);
      return values.includes(labels[key]);
    })
  );
}
