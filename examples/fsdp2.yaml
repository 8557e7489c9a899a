# Each GPU holds a share of the weights, the gradients and the optimiser's state.
compute_environment: LOCAL_MACHINE
distributed_type: FSDP
num_machines: 1
num_processes: 2
fsdp_config:
  fsdp_version: 2
  fsdp_auto_wrap_policy: TRANSFORMER_BASED_WRAP
  fsdp_reshard_after_forward: true
  fsdp_state_dict_type: FULL_STATE_DICT # so that each checkpoint is a complete model
  fsdp_cpu_ram_efficient_loading: false
