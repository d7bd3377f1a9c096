# The modules become one script, so each comes after those that it uses while loading.
page_files = []
foreach name : ['page.html', 'page.css', 'views.css', 'dom.js', 'figures.js', 'report.js',
    'table.js', 'chart.js', 'chart_input.js', 'inspector.js', 'functions.js', 'changes.js',
    'flame.js', 'source.js', 'lanes.js', 'timeline.js', 'counters.js', 'operators.js', 'details.js',
    'main.js']
  page_files += files('page' / name)
endforeach
host_sources += custom_target('page', input: [files('embed.py'), page_files], output: 'page.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])

host_sources += files('changes.c', 'html.c')
