- op: add
  path: /webhooks/-
  value:
    name: trainer.gantry.admission
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 10
    clientConfig:
      service:
        name: gantry
        namespace: gantry-system
        path: /validate-run
    rules:
    # Generated: the kinds of /validate-run, with operations [CREATE, UPDATE].
    - apiGroups: [trainer.kubeflow.org]
      apiVersions: [v1alpha1]
      resources: [trainjobs, trainingruntimes, clustertrainingruntimes]
      operations: [CREATE, UPDATE]
    matchConditions:
    # What these two write has been judged as a part of a Workflow.
    - name: not-by-gantry-or-the-controller
      expression: |-
        !(request.userInfo.?username.orValue('') in
        ['system:serviceaccount:gantry-system:gantry'] + ['system:serviceaccount:nvcre:nvcre-manager'])
    # Gantry's account in another namespace, as config/rbac/dry-run-only.yaml knows it.
    - name: not-by-a-moved-gantry
      expression: |-
        !(request.userInfo.?username.orValue('').matches('^system:serviceaccount:[^:]+:gantry$') &&
        authorizer.group('gantry.admission').resource('accounts').name('gantry').check('hold').allowed() &&
        !authorizer.group('gantry.admission').resource('accounts').check('hold').allowed())
    - name: not-a-dry-run-of-the-gantry-command
      expression: |-
        !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
    # Kueue changes only a TrainJob's suspend and its own patch. That patch counts where it could bring an image.
    - name: changes-beyond-kueues-part
      expression: |-
        request.operation != 'UPDATE' ||
        ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key]) ||
        ['runtimeRef', 'trainer', 'initializer', 'mlPolicy', 'template'].exists(key, object.?spec[?key] != oldObject.?spec[?key]) ||
        [[object, oldObject].map(o, o.?spec.?runtimePatches.orValue([]).filter(patch,
          patch.manager != 'kueue.x-k8s.io/manager' ||
          patch.?trainingRuntimeSpec.?template.?spec.?replicatedJobs.orValue([]).exists(job,
            job.?template.?spec.?template.?spec.?volumes.hasValue())))].exists(patches, patches[0] != patches[1])
