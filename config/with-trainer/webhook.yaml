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
    # A suspend must never wait for Gantry. It makes no pods, and the resume is judged.
    - name: changes-more-than-a-suspend
      expression: |-
        request.operation != 'UPDATE' ||
        ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key]) ||
        object.?spec != oldObject.?spec && (
          !object.?spec.?suspend.orValue(false) ||
          [object, oldObject].exists(o, o.?spec.orValue({}).exists(key, key != 'suspend' && object.?spec[?key] != oldObject.?spec[?key])))
    # Kueue admits the TrainJob of a Workflow, which has been judged with that. Anyone can write an owner or
    # the name of Kueue's patch, so Kueue is known by its right, and its patch may only place the pods.
    - name: not-kueue-placing-a-workflows-job
      expression: |-
        !(request.operation == 'UPDATE' && request.kind.kind == 'TrainJob' &&
        oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('nvcre.nvidia.com/')) &&
        ['labels', 'annotations'].all(key, object.metadata[?key] == oldObject.metadata[?key]) &&
        [object, oldObject].all(o, o.spec.all(key, key in ['suspend', 'runtimePatches'] || object.spec[?key] == oldObject.spec[?key])) &&
        [[object, oldObject].map(o, o.spec.?runtimePatches.orValue([]).filter(patch,
          patch.manager != 'kueue.x-k8s.io/manager' ||
          patch.?trainingRuntimeSpec.?template.?spec.?replicatedJobs.orValue([]).exists(job,
            job.?template.?spec.?template.?spec.orValue({}).exists(key, !(key in ['nodeSelector', 'tolerations', 'schedulingGates'])))))
          ].all(patches, patches[0] == patches[1]) &&
        authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').namespace(request.namespace).check('update').allowed())
