# Each GPU holds the whole model, and trains on its own batches.
compute_environment: LOCAL_MACHINE
distributed_type: MULTI_GPU
num_machines: 1
num_processes: 2
