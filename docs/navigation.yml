# The site's navigation. It is kept out of the pages, so that they read well as plain Markdown.
root: README
subtrees:
  - caption: Tutorials
    entries:
      - file: docs/tutorials/first-game
      - file: docs/tutorials/sb3
      - file: docs/tutorials/own-agent
      - file: docs/tutorials/comparing
  - caption: The games
    entries:
      - file: docs/gopoo
      - file: docs/poopyhead
  - caption: Guides
    entries:
      - file: docs/environments
      - file: docs/agents
      - file: docs/features
      - file: docs/sb3
      - file: docs/libraries
      - file: docs/rllib
      - file: docs/openspiel
      - file: docs/onnx
      - file: docs/training
      - file: docs/evaluating
      - file: docs/benchmark
      - file: docs/search
      - file: docs/watching
      - file: docs/replays
      - file: docs/reviews
      - file: docs/language-models
      - file: docs/rooms
      - file: docs/ray
      - file: docs/cuda
      - file: training/README
  - caption: Results
    entries:
      - file: baselines/README
      - file: docs/speed
      - file: baselines/validation
  - caption: Reference
    entries:
      - file: docs/reference/python
        entries:
          - file: docs/reference/python/games
          - file: docs/reference/python/environments
          - file: docs/reference/python/agents
          - file: docs/reference/python/arena
          - file: docs/reference/python/show
          - file: docs/reference/python/training
          - file: docs/reference/python/sb3
          - file: docs/reference/python/rllib
          - file: docs/reference/python/openspiel
          - file: docs/reference/python/onnx
          - file: docs/reference/python/web
      - file: docs/reference/commands
      - file: docs/reference/settings
      - file: docs/reference/features
      - file: docs/reference/formats
      - file: docs/reference/socket
      - file: docs/reference/guarantees
      - file: docs/reference/glossary
  - caption: Project
    entries:
      - file: CHANGELOG
      - file: CONTRIBUTING
      - file: docs/architecture
