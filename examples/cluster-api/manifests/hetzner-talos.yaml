---
# A Talos cluster on Hetzner Cloud. It needs HCLOUD_TOKEN, talosctl, and a Talos snapshot in the project.
apiVersion: v1
kind: Secret
metadata:
  name: hetzner
stringData:
  hcloud: ${HCLOUD_TOKEN}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: demo
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HetznerCluster, name: demo}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: TalosControlPlane, name: demo}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HetznerCluster
metadata:
  name: demo
spec:
  controlPlaneRegions: [fsn1, nbg1, hel1]
  controlPlaneLoadBalancer: {region: fsn1}
  hcloudNetwork: {enabled: true}
  sshKeys: {}
  hetznerSecretRef:
    name: hetzner
    key: {hcloudToken: hcloud}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: HCloudMachineTemplate
metadata:
  name: demo
spec:
  template:
    spec: {type: cx33, imageName: talos-v1.12}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha3
kind: TalosControlPlane
metadata:
  name: demo
spec:
  replicas: 3
  version: v1.34.3
  infrastructureTemplate: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: HCloudMachineTemplate, name: demo}
  controlPlaneConfig:
    controlplane: {generateType: controlplane}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: TalosConfigTemplate
metadata:
  name: demo-general
spec:
  template:
    spec: {generateType: worker}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata:
  name: demo-general
spec:
  clusterName: demo
  replicas: 2
  selector:
    matchLabels: {cluster.x-k8s.io/cluster-name: demo}
  template:
    spec:
      clusterName: demo
      version: v1.34.3
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: HCloudMachineTemplate, name: demo}
      bootstrap:
        configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: TalosConfigTemplate, name: demo-general}
