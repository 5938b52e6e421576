# The default install, which also judges Kubeflow Trainer's TrainJobs and runtimes.
# For another install, add the component ../with-trainer to an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
components:
- ../with-trainer
