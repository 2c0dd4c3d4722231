---
# What the loop and its runs need for live objects, in the namespace `clusters`. The account is the one that
# examples/state/role.yml makes in the namespace `slipway`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: slipway-objects
  namespace: clusters
rules:
  - apiGroups:
      - cluster.x-k8s.io
      - bootstrap.cluster.x-k8s.io
      - controlplane.cluster.x-k8s.io
      - infrastructure.cluster.x-k8s.io
    resources: ["*"]
    verbs: [list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: slipway-objects
  namespace: clusters
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: slipway-objects}
subjects:
  - {kind: ServiceAccount, name: slipway, namespace: slipway}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slipway-kinds
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slipway-kinds
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slipway-kinds}
subjects:
  - {kind: ServiceAccount, name: slipway, namespace: slipway}
