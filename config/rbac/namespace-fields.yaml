# Further fields that an overlay's namespace has to change.
namespace:
- kind: FlowSchema
  path: spec/rules/subjects/serviceAccount/namespace
- kind: ValidatingWebhookConfiguration
  path: webhooks/namespaceSelector/matchLabels/kubernetes.io\/metadata.name
