# Each GPU holds the whole model, and trains on batches of its own.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
