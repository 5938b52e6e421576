- id: gantry-check
  name: gantry check
  description: Judge GPU runs and catalog templates as Gantry's admission webhook will.
  language: golang
  # Whole folders are checked, so that instances meet their templates. Name them in args.
  entry: gantry check
  pass_filenames: false
  files: (\.(ya?ml|json|tpl|env|snapshot|sourceignore)|Kustomization)$
