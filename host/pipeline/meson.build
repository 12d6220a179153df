# Only the command runs the pipeline, so it is not in the library.
pipeline_sources = files('files.c', 'line_count.c', 'order.c', 'pipeline.c', 'worker.c')
