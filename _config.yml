title: From Lines to Forests
author: The From Lines to Forests contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.venv, .uv, _build, docs, notebooks, tests, .pytest_cache]

# The one place for the repository's address. Once it is set, pages get Binder and Colab
# buttons and a link to the source. See docs/publishing.md.
repository:
  url: ""
  branch: main

execute:
  timeout: 600
  run_in_temp: true
  stderr_output: error

sphinx:
  local_extensions:
    book: _ext
  recursive_update: true
  config:
    # In place of Jupyter Book's list, whose sphinx_thebe makes an error in the browser.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_exercise
      - sphinx-mathjax-offline
      - book
      - book_pages
      - book_search
      - exercise_folds
      - reader_notebooks
      - side_by_side
    templates_path: [_ext/templates]
    mathjax3_config: {options: {menuOptions: {settings: {inTabOrder: false}}}}
    # Inline execution is what lets {eval} put computed numbers in the prose.
    nb_execution_mode: inline
    nb_eval_name_regex: ".+"
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    numfig_format: {figure: Figure %s}
    html_use_index: false
    default_role: py:obj
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_use_ivar: true
    # The copy button would otherwise take the prompts of the API's examples too.
    copybutton_exclude: .linenos, .gp, .go
    html_context:
      default_mode: auto
    html_theme_options:
      # The sidebar has the search box; this would be a second one.
      navbar_persistent: []
      extra_footer: Text under CC BY-NC-SA 4.0, code under the MIT licence.
