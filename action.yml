name: Compatgate
description: Judge Avro, JSON Schema and Protobuf files before they are merged.
branding: {icon: check-circle, color: blue}
inputs:
  path:
    description: A folder of schemas, or one file.
    default: .
  against:
    description: The git revision to compare with, unless a registry is given.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  registry:
    description: The URL of a gate or a registry to compare with.
  registry-auth:
    description: USER:PASSWORD, or a token.
  registry-headers:
    description: 'More headers for the registry, as "Name: value" lines.'
  subject:
    description: Each file's subject, such as "{stem}-value".
  policy:
    description: The policy file. Leave it out to have a gate use its own.
  encoding:
    description: The encoding of the files that have no byte order mark, such as cp1252. The default is UTF-8.
  import-path:
    description: The root folders of Protobuf imports, one on each line. The folders above a file need no mention.
  request-approval:
    description: >-
      If true, a change that the gate would hold opens its approval now, with a link to the pull request.
      It needs a gate as the registry, and no policy.
    default: "false"
runs:
  using: composite
  # The inputs are passed as variables, so that none of them is ever read as shell code.
  steps:
    - id: base
      name: Find the revision to compare with
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        REGISTRY: ${{ inputs.registry }}
        BEFORE_PUSH: ${{ github.event.before }}
        PUSHED_REF: ${{ github.event.ref }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        [ -z "$REGISTRY" ] || exit 0

        commit_of() { git rev-parse --verify --quiet --end-of-options "$1^{commit}"; }
        is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }
        fetch() { git fetch --quiet --no-tags --no-recurse-submodules "$@"; }

        # Prints the commit of a branch, a tag, another ref or a full hash that only origin has.
        fetch_commit() {
          local name=${1#refs/remotes/} depth=
          case "$name" in
            origin/HEAD) name=HEAD ;;
            origin/*) name=refs/heads/${name#origin/} ;;
          esac
          git check-ref-format --allow-onelevel "$name" 2>/dev/null || return
          # A limit on the depth cuts off history, so it is only for a clone that has none to lose.
          if is_shallow && [ "$(git rev-list --count --max-count=2 HEAD)" = 1 ]; then depth=--depth=1; fi
          fetch $depth --end-of-options origin "$name" && commit_of FETCH_HEAD
        }

        fetch_history() {
          local depth=
          if is_shallow; then depth=--unshallow; fi
          fetch $depth origin '+refs/heads/*:refs/remotes/origin/*'
        }

        # In origin/main~2, only the name can be fetched. The steps back, like a short hash, need the history.
        find_commit() {
          local name=${1%%[~^]*} start
          start=$(commit_of "$name" || fetch_commit "$name") || start=$name
          commit_of "$start${1#"$name"}" || { fetch_history && commit_of "$start${1#"$name"}"; }
        }

        base=
        [[ "$AGAINST" =~ ^0*$ ]] || base=$(find_commit "$AGAINST") || true
        # The first push of a branch has no earlier commit, and a forced push may have discarded it.
        if [[ -z "$base" && -n "$AGAINST" && "$AGAINST" = "$BEFORE_PUSH" && "$PUSHED_REF" != "refs/heads/$DEFAULT_BRANCH" ]]; then
          base=$(fetch_history && git merge-base "refs/remotes/origin/$DEFAULT_BRANCH" HEAD) || true
        fi
        if [ -n "$base" ]; then
          echo "commit=$base" >>"$GITHUB_OUTPUT"
        elif [[ "$AGAINST" =~ ^0*$ ]]; then
          echo "::error::This event has no earlier revision. Set the input against, or registry."
          exit 2
        else
          echo "::error::The revision $AGAINST is not in the checkout, and could not be fetched from origin." \
            "Check the input against, and that the checkout kept its credentials."
          exit 2
        fi
    - id: python
      uses: actions/setup-python@v5
      # The caller's later steps keep their own Python. So the steps below must each name this one's library folder.
      with: {python-version: "3.12", update-environment: false}
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/compatgate"
        "$RUNNER_TEMP/compatgate/bin/pip" install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SCHEMAS: ${{ inputs.path }}
        BASE: ${{ steps.base.outputs.commit }}
        REGISTRY: ${{ inputs.registry }}
        COMPATGATE_REGISTRY_AUTH: ${{ inputs.registry-auth }}
        COMPATGATE_REGISTRY_HEADERS: ${{ inputs.registry-headers }}
        COMPATGATE_ENCODING: ${{ inputs.encoding }}
        SUBJECT: ${{ inputs.subject }}
        POLICY: ${{ inputs.policy }}
        IMPORT_PATH: ${{ inputs.import-path }}
        REQUEST_APPROVAL: ${{ inputs.request-approval }}
        PULL_REQUEST: ${{ github.event.pull_request.html_url }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        check=("$RUNNER_TEMP/compatgate/bin/compatgate" check ${SUBJECT:+--subject "$SUBJECT"} ${POLICY:+--policy "$POLICY"})
        while IFS= read -r folder; do
          check+=(${folder:+--import-path "$folder"})
        done <<<"$IMPORT_PATH"
        if [ -n "$REGISTRY" ]; then
          check+=(--registry "$REGISTRY")
        else
          check+=(--against-git "$BASE")
        fi
        case "$REQUEST_APPROVAL" in
          true | True | TRUE) check+=(--request-approval ${PULL_REQUEST:+--pull-request "$PULL_REQUEST"}) ;;
          false | False | FALSE | "") ;;
          *)
            echo "::error::The input request-approval must be true or false."
            exit 2
            ;;
        esac
        "${check[@]}" --format markdown -- "$SCHEMAS" >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
        "${check[@]}" --format github -- "$SCHEMAS"
