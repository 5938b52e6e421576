# Everyone may use NVIDIA's images and the company's ECR. Team A has its own in place of the ECR.
apiVersion: gantry.admission/v1alpha1
kind: Policy
images:
  registries: [nvcr.io/nvidia, "*.dkr.ecr.us-east-1.amazonaws.com"]
scopes:
- namespaces: [team-a, "team-a-*"]
  images:
    registries: [nvcr.io/nvidia, ghcr.io/team-a]
