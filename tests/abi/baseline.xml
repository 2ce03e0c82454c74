<abi-corpus version='2.1'>
  <elf-function-symbols>
    <elf-symbol name='unnorm_angle_stimuli' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_angle_tuning' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_array_dimension' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_array_role_of' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_best_patches' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_blas_kernel' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_blas_name' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_blas_threading' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_block_set_f32' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_block_set_f64' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_block_set_sparse_f32' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_block_set_sparse_f64' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_check_comparable' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_diagonal_multiplier' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_ebic' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_path' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_penalties' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_ridge' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_closed_form_set_standard_errors' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_codes_count' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_codes_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_codes_get' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_codes_rows' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_complex_cells_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_conditional_nce_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_conditional_nce_set_noise_pairs' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_conditional_nce_set_noise_scale' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_conditional_nce_set_standard_errors' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_contrast_normalization_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_contrastive_divergence_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_contrastive_divergence_set_chains' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_contrastive_divergence_set_persistent' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_contrastive_divergence_set_steps' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_check' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_hold' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_set_bounds' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_set_callbacks' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_set_domain' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_set_score_matching' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_custom_energy_set_weighted_gradient' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_cut_patches' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_covariance' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_f32' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_f64' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_images' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_sparse_f32' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_sparse_f64' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_stream' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_from_transform' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_mark_polychoric' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_set_block_length' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_set_communicator' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_set_groups' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_set_labels' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_data_set_weights' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_deblur' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_denoise' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_domain_name' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_em_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_em_set_acceleration' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_em_set_least_gain' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_em_set_starts' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimate_noise' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_check' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_criterion' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_batch_size' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_cache_budget' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_max_iterations' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_precision' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_progress' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_seed' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_tolerance' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_estimator_set_warm_start' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_exponential_family_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_exponential_family_create_custom' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_exponential_family_hold' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_exponential_family_set_statistics' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_exponential_family_statistic_name' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_analysis_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_analysis_rotate' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_analysis_summarize' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_covariance' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_mixture_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_mixture_predict' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_mixture_sample' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_factor_precision' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_fit' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_gabor_stimuli' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_gabor_tuning' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_gaussian_mixture_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_gaussian_mixture_predict' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_gaussian_mixture_sample' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_grad_log_density' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_hyvarinen_score' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_ica_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_ica_remove_sources' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_image_free' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_image_from_pixels' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_image_set_strides' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_impute' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_information_criterion' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_information_criterion_reported' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_inpaint' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_instruction_set' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_inverse_transform' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_inverse_transform_f32' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_isa_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_kind_array' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_kind_method' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_kind_name' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_kind_option' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_kind_size' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_last_error' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_layered_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_layered_log_direction_ratio' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_likelihood_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_likelihood_set_extended' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_likelihood_set_orthogonal' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_log_density' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_log_partition' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_log_partition_error' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_log_unnormalized' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_array_name' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_byte_count' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_choice' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_clone' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_domain' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_drop_history' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_fix' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_from_bytes' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_get' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_interval' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_kind' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_load' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_missing_array' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_number' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_point' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_requested_size' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_save' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_set' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_set_choice' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_set_domain' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_set_number' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_set_text' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_shape' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_size' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_text' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_to_bytes' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_model_weight_seen' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_mosaic' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_mosaic_size' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_nce_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_nce_set_noise_model' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_nce_set_noise_ratio' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_nce_set_noise_samples' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_nce_set_standard_errors' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_network_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_objective' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_option_choice' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_option_default_choice' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_option_range' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_option_role_of' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_overcomplete_ica_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_parallel_analysis' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_partial_fit' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_patch_prior_builtin' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_patch_prior_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_patch_prior_fit' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pca_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_place_patches' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_plug_in_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_polychoric' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_ebic' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_field_ridge' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_path' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_penalties' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_ridge' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_pseudo_likelihood_set_standard_errors' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_random_field_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_random_field_denoise' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_random_field_grad_log_density' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_random_field_log_unnormalized' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_remove_patch_means' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_iterations' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_log_partition' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_log_partition_error' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_noise_scale' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_objective' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_passes' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_stop' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_trace' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_trace_length' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_warning' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_report_warning_text' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_free' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_set_data_range' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_set_prior_weight' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_set_quality' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_restoration_set_result_type' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sample' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sample_patches' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_acceptance' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_anneal' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_correlation' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_draw' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_draw_given' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_effective_chains' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_free' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_set_chains' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_set_seed' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_set_temperatures' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_set_thinning' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_set_warmup' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sampler_step' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_score_matching_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_score_matching_set_directions' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_score_matching_set_standard_errors' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_search_models' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_select_model' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_select_model_by_estimators' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_select_model_reported' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_set_interrupt' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_set_threads' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_similarity_weights' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sparse_coding_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sparse_coding_encode' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sparse_coding_largest_alpha' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sparse_coding_reconstruct' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_sparse_encode' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_standardize_image' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_conservative' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_draws' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_form_used' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_free' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_n_draws' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_p_value' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_refitted' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_run' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_draws' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_form' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_refit' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_rows' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_seed' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_set_whiten' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_statistic' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_whitened' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_stein_witness' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_student_mixture_create' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_student_mixture_predict' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_student_mixture_sample' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summarize' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summary_add_fact' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summary_add_note' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summary_free' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summary_html' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_summary_text' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_threads' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_tile_rows' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_topographic_ica_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_transform' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_transform_f32' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_transform_width' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_two_layer_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_vector_math' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_version' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_wald_test' version='UNNORM_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_whiten_image' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='unnorm_whitening_create' version='UNNORM_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='build/abi/interface.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='unnorm_array_role' id='fd85dabc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_ARRAY_STATISTIC' value='0'/>
      <enumerator name='UNNORM_ARRAY_PARAMETER' value='1'/>
      <enumerator name='UNNORM_ARRAY_RESULT' value='2'/>
      <enumerator name='UNNORM_ARRAY_DERIVED' value='3'/>
      <enumerator name='UNNORM_ARRAY_ALIAS' value='4'/>
    </enum-decl>
    <enum-decl name='unnorm_criterion' id='2cc495f9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_BIC' value='0'/>
      <enumerator name='UNNORM_AIC' value='1'/>
      <enumerator name='UNNORM_ICL' value='2'/>
      <enumerator name='UNNORM_TIC' value='3'/>
    </enum-decl>
    <enum-decl name='unnorm_ends' id='5eb121f4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_ENDS_CLOSED' value='0'/>
      <enumerator name='UNNORM_ENDS_OPEN' value='1'/>
      <enumerator name='UNNORM_ENDS_JOINED' value='2'/>
    </enum-decl>
    <enum-decl name='unnorm_option_role' id='6224b2a8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_OPTION_STRUCTURAL' value='0'/>
      <enumerator name='UNNORM_OPTION_OF_FIT' value='1'/>
      <enumerator name='UNNORM_OPTION_AFTER_FIT' value='2'/>
    </enum-decl>
    <enum-decl name='unnorm_pixel_type' id='946b1b53'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_PIXEL_U8' value='0'/>
      <enumerator name='UNNORM_PIXEL_U16' value='1'/>
      <enumerator name='UNNORM_PIXEL_F32' value='2'/>
      <enumerator name='UNNORM_PIXEL_F64' value='3'/>
    </enum-decl>
    <enum-decl name='unnorm_precision' id='33d03fb6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_DOUBLE' value='0'/>
      <enumerator name='UNNORM_FLOAT' value='1'/>
    </enum-decl>
    <enum-decl name='unnorm_quality' id='b53b1e6f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_QUALITY_FAST' value='0'/>
      <enumerator name='UNNORM_QUALITY_BEST' value='1'/>
    </enum-decl>
    <enum-decl name='unnorm_status' id='bb2eb7cc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_OK' value='0'/>
      <enumerator name='UNNORM_CANCELLED' value='1'/>
      <enumerator name='UNNORM_ERROR_ARGUMENT' value='2'/>
      <enumerator name='UNNORM_ERROR_DATA' value='3'/>
      <enumerator name='UNNORM_ERROR_STATE' value='4'/>
      <enumerator name='UNNORM_ERROR_UNSUPPORTED' value='5'/>
      <enumerator name='UNNORM_ERROR_MEMORY' value='6'/>
      <enumerator name='UNNORM_ERROR_IO' value='7'/>
      <enumerator name='UNNORM_ERROR_FORMAT' value='8'/>
      <enumerator name='UNNORM_ERROR_NUMERIC' value='9'/>
      <enumerator name='UNNORM_ERROR_CALLBACK' value='10'/>
      <enumerator name='UNNORM_ERROR_PEER' value='11'/>
    </enum-decl>
    <enum-decl name='unnorm_stein_form' id='4adb64f6'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_STEIN_AUTO' value='0'/>
      <enumerator name='UNNORM_STEIN_QUADRATIC' value='1'/>
      <enumerator name='UNNORM_STEIN_LINEAR' value='2'/>
    </enum-decl>
    <enum-decl name='unnorm_stein_rows' id='414a6525'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_STEIN_ROWS_DETECT' value='0'/>
      <enumerator name='UNNORM_STEIN_ROWS_FITTED' value='1'/>
      <enumerator name='UNNORM_STEIN_ROWS_HELD_OUT' value='2'/>
    </enum-decl>
    <enum-decl name='unnorm_stop' id='0cc6f11a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_STOP_NONE' value='0'/>
      <enumerator name='UNNORM_STOP_CONVERGED' value='1'/>
      <enumerator name='UNNORM_STOP_ITERATION_LIMIT' value='2'/>
      <enumerator name='UNNORM_STOP_CANCELLED' value='3'/>
      <enumerator name='UNNORM_STOP_STALLED' value='4'/>
    </enum-decl>
    <enum-decl name='unnorm_warning' id='6df4578e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_WARNING_NONE' value='0'/>
      <enumerator name='UNNORM_WARNING_NOT_CONVERGED' value='1'/>
      <enumerator name='UNNORM_WARNING_RANK_REDUCED' value='2'/>
      <enumerator name='UNNORM_WARNING_NOT_IDENTIFIED' value='3'/>
      <enumerator name='UNNORM_WARNING_NOT_NORMALIZABLE' value='4'/>
      <enumerator name='UNNORM_WARNING_COLLAPSED' value='5'/>
      <enumerator name='UNNORM_WARNING_HEYWOOD' value='6'/>
      <enumerator name='UNNORM_WARNING_SEPARABLE' value='7'/>
      <enumerator name='UNNORM_WARNING_MISMATCH' value='8'/>
      <enumerator name='UNNORM_WARNING_NOT_SMOOTH' value='9'/>
      <enumerator name='UNNORM_WARNING_SAMPLE_SIZE' value='10'/>
      <enumerator name='UNNORM_WARNING_PASSED_OVER' value='11'/>
      <enumerator name='UNNORM_WARNING_CONSERVATIVE' value='12'/>
    </enum-decl>
    <enum-decl name='unnorm_when' id='7a2c0faa'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='UNNORM_WHEN_CHEAP' value='0'/>
      <enumerator name='UNNORM_WHEN_POSSIBLE' value='1'/>
      <enumerator name='UNNORM_NEVER' value='2'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='unnorm_statistics' size-in-bits='448' is-struct='yes' visibility='default' id='f7c8c836'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='values' type-id='6dcd0e0e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='derivatives' type-id='3978db01' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='base' type-id='6dcd0e0e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='base_derivatives' type-id='3978db01' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='thread_safe' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <typedef-decl name='unnorm_allreduce_fn' type-id='b40e5fe9' id='e87e3f3c'/>
    <typedef-decl name='unnorm_array_role' type-id='fd85dabc' id='f54be9f0'/>
    <typedef-decl name='unnorm_block' type-id='febb265e' id='f99b4393'/>
    <typedef-decl name='unnorm_codes' type-id='5932bf89' id='cebbbce8'/>
    <typedef-decl name='unnorm_criterion' type-id='2cc495f9' id='f28f7f95'/>
    <typedef-decl name='unnorm_data' type-id='4d4f04f9' id='52dbdbd6'/>
    <typedef-decl name='unnorm_ends' type-id='5eb121f4' id='7aceb880'/>
    <typedef-decl name='unnorm_energy_fn' type-id='1666d1a9' id='d70562a3'/>
    <typedef-decl name='unnorm_estimator' type-id='00f37be9' id='ddfdf1ac'/>
    <typedef-decl name='unnorm_image' type-id='65a4eb6e' id='066b23bb'/>
    <typedef-decl name='unnorm_interrupt_fn' type-id='ca3704f7' id='6fff2176'/>
    <typedef-decl name='unnorm_model' type-id='0602479e' id='13cecd03'/>
    <typedef-decl name='unnorm_noise_fn' type-id='6508dd87' id='d2f8dffd'/>
    <typedef-decl name='unnorm_option_role' type-id='6224b2a8' id='f301f9f4'/>
    <typedef-decl name='unnorm_pixel_type' type-id='946b1b53' id='2327251f'/>
    <typedef-decl name='unnorm_precision' type-id='33d03fb6' id='98e3cd6a'/>
    <typedef-decl name='unnorm_progress_fn' type-id='891b99ef' id='f459f6b6'/>
    <typedef-decl name='unnorm_quality' type-id='b53b1e6f' id='abd80a53'/>
    <typedef-decl name='unnorm_report' type-id='4fa09ba7' id='17334614'/>
    <typedef-decl name='unnorm_respond_fn' type-id='6508dd87' id='a8b1d884'/>
    <typedef-decl name='unnorm_restoration' type-id='d2f12f7b' id='b70aae72'/>
    <typedef-decl name='unnorm_sampler' type-id='7fa7dd73' id='2fdb2922'/>
    <typedef-decl name='unnorm_score_matching_fn' type-id='a7ae3d3c' id='3b776d4b'/>
    <typedef-decl name='unnorm_statistics' type-id='f7c8c836' id='e91d8f81'/>
    <typedef-decl name='unnorm_statistics_derivatives_fn' type-id='4c4bfcf9' id='3978db01'/>
    <typedef-decl name='unnorm_statistics_fn' type-id='6508dd87' id='6dcd0e0e'/>
    <typedef-decl name='unnorm_status' type-id='bb2eb7cc' id='063cf118'/>
    <typedef-decl name='unnorm_stein' type-id='246f14f2' id='76fa2c33'/>
    <typedef-decl name='unnorm_stein_form' type-id='4adb64f6' id='c5829d22'/>
    <typedef-decl name='unnorm_stein_rows' type-id='414a6525' id='989464e9'/>
    <typedef-decl name='unnorm_stop' type-id='0cc6f11a' id='ee63d1fe'/>
    <typedef-decl name='unnorm_stream_fn' type-id='b05d50ef' id='cc23d8eb'/>
    <typedef-decl name='unnorm_summary' type-id='69121087' id='bccb8d92'/>
    <typedef-decl name='unnorm_warning' type-id='6df4578e' id='82112b8a'/>
    <typedef-decl name='unnorm_weighted_gradient_fn' type-id='bfa82d59' id='170c119d'/>
    <typedef-decl name='unnorm_when' type-id='7a2c0faa' id='657ba906'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='80f4b756' size-in-bits='64' id='7d3cd834'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' size-in-bits='64' id='a6370261'/>
    <qualified-type-def type-id='a6370261' const='yes' id='9b369e3e'/>
    <pointer-type-def type-id='9b369e3e' size-in-bits='64' id='6afad97c'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <qualified-type-def type-id='b96825af' const='yes' id='2b61797f'/>
    <pointer-type-def type-id='2b61797f' size-in-bits='64' id='9f7200cf'/>
    <qualified-type-def type-id='cebbbce8' const='yes' id='f02de838'/>
    <pointer-type-def type-id='f02de838' size-in-bits='64' id='2a445456'/>
    <qualified-type-def type-id='52dbdbd6' const='yes' id='60040106'/>
    <pointer-type-def type-id='60040106' size-in-bits='64' id='524dd844'/>
    <qualified-type-def type-id='ddfdf1ac' const='yes' id='8abcda5c'/>
    <pointer-type-def type-id='8abcda5c' size-in-bits='64' id='dd4be7c2'/>
    <qualified-type-def type-id='dd4be7c2' const='yes' id='f138cf4d'/>
    <pointer-type-def type-id='f138cf4d' size-in-bits='64' id='236e7f25'/>
    <qualified-type-def type-id='066b23bb' const='yes' id='208c00eb'/>
    <pointer-type-def type-id='208c00eb' size-in-bits='64' id='fd652fd3'/>
    <qualified-type-def type-id='13cecd03' const='yes' id='12c65cf3'/>
    <pointer-type-def type-id='12c65cf3' size-in-bits='64' id='6744299b'/>
    <qualified-type-def type-id='17334614' const='yes' id='7bc7cd24'/>
    <pointer-type-def type-id='7bc7cd24' size-in-bits='64' id='e987cd0a'/>
    <qualified-type-def type-id='b70aae72' const='yes' id='bce98c42'/>
    <pointer-type-def type-id='bce98c42' size-in-bits='64' id='cba807b8'/>
    <qualified-type-def type-id='2fdb2922' const='yes' id='01bee572'/>
    <pointer-type-def type-id='01bee572' size-in-bits='64' id='17830988'/>
    <qualified-type-def type-id='e91d8f81' const='yes' id='2e350191'/>
    <pointer-type-def type-id='2e350191' size-in-bits='64' id='7871b961'/>
    <qualified-type-def type-id='76fa2c33' const='yes' id='59cf2be3'/>
    <pointer-type-def type-id='59cf2be3' size-in-bits='64' id='2a21ed6b'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='a6c45d85' size-in-bits='64' id='361f7a7d'/>
    <pointer-type-def type-id='95e97e5e' size-in-bits='64' id='7292109c'/>
    <pointer-type-def type-id='3ff5601b' size-in-bits='64' id='4aafb922'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <pointer-type-def type-id='749689cb' size-in-bits='64' id='ca3704f7'/>
    <pointer-type-def type-id='c095ba02' size-in-bits='64' id='a7ae3d3c'/>
    <pointer-type-def type-id='0fc7dcf5' size-in-bits='64' id='bfa82d59'/>
    <pointer-type-def type-id='436f2915' size-in-bits='64' id='1666d1a9'/>
    <pointer-type-def type-id='515b99e3' size-in-bits='64' id='6508dd87'/>
    <pointer-type-def type-id='3da1685d' size-in-bits='64' id='4c4bfcf9'/>
    <pointer-type-def type-id='550473d5' size-in-bits='64' id='b40e5fe9'/>
    <pointer-type-def type-id='05db7de3' size-in-bits='64' id='891b99ef'/>
    <pointer-type-def type-id='0904ff53' size-in-bits='64' id='b05d50ef'/>
    <pointer-type-def type-id='b96825af' size-in-bits='64' id='ae3e8ca6'/>
    <pointer-type-def type-id='f54be9f0' size-in-bits='64' id='776218c3'/>
    <pointer-type-def type-id='f99b4393' size-in-bits='64' id='f7c48ef4'/>
    <pointer-type-def type-id='cebbbce8' size-in-bits='64' id='e70e95b1'/>
    <pointer-type-def type-id='e70e95b1' size-in-bits='64' id='56f58301'/>
    <pointer-type-def type-id='52dbdbd6' size-in-bits='64' id='43b4ffe1'/>
    <pointer-type-def type-id='43b4ffe1' size-in-bits='64' id='60eeac91'/>
    <pointer-type-def type-id='ddfdf1ac' size-in-bits='64' id='912c4671'/>
    <pointer-type-def type-id='912c4671' size-in-bits='64' id='e3b2c141'/>
    <pointer-type-def type-id='066b23bb' size-in-bits='64' id='88799f14'/>
    <pointer-type-def type-id='88799f14' size-in-bits='64' id='1575ae9a'/>
    <pointer-type-def type-id='13cecd03' size-in-bits='64' id='ca5d2a74'/>
    <qualified-type-def type-id='ca5d2a74' const='yes' id='03d1913f'/>
    <pointer-type-def type-id='03d1913f' size-in-bits='64' id='17e7640f'/>
    <pointer-type-def type-id='ca5d2a74' size-in-bits='64' id='eea9b1fa'/>
    <pointer-type-def type-id='f301f9f4' size-in-bits='64' id='618ea461'/>
    <pointer-type-def type-id='17334614' size-in-bits='64' id='3d6c56df'/>
    <pointer-type-def type-id='3d6c56df' size-in-bits='64' id='a68ce3af'/>
    <pointer-type-def type-id='b70aae72' size-in-bits='64' id='519aae8b'/>
    <pointer-type-def type-id='519aae8b' size-in-bits='64' id='1780e773'/>
    <pointer-type-def type-id='2fdb2922' size-in-bits='64' id='22c2b863'/>
    <pointer-type-def type-id='22c2b863' size-in-bits='64' id='01881aeb'/>
    <pointer-type-def type-id='76fa2c33' size-in-bits='64' id='da691dd0'/>
    <pointer-type-def type-id='da691dd0' size-in-bits='64' id='cd7a308e'/>
    <pointer-type-def type-id='bccb8d92' size-in-bits='64' id='48e159ef'/>
    <pointer-type-def type-id='48e159ef' size-in-bits='64' id='7fc0511f'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='unnorm_block' is-struct='yes' visibility='default' is-declaration-only='yes' id='febb265e'/>
    <class-decl name='unnorm_codes' is-struct='yes' visibility='default' is-declaration-only='yes' id='5932bf89'/>
    <class-decl name='unnorm_data' is-struct='yes' visibility='default' is-declaration-only='yes' id='4d4f04f9'/>
    <class-decl name='unnorm_estimator' is-struct='yes' visibility='default' is-declaration-only='yes' id='00f37be9'/>
    <class-decl name='unnorm_image' is-struct='yes' visibility='default' is-declaration-only='yes' id='65a4eb6e'/>
    <class-decl name='unnorm_model' is-struct='yes' visibility='default' is-declaration-only='yes' id='0602479e'/>
    <class-decl name='unnorm_report' is-struct='yes' visibility='default' is-declaration-only='yes' id='4fa09ba7'/>
    <class-decl name='unnorm_restoration' is-struct='yes' visibility='default' is-declaration-only='yes' id='d2f12f7b'/>
    <class-decl name='unnorm_sampler' is-struct='yes' visibility='default' is-declaration-only='yes' id='7fa7dd73'/>
    <class-decl name='unnorm_stein' is-struct='yes' visibility='default' is-declaration-only='yes' id='246f14f2'/>
    <class-decl name='unnorm_summary' is-struct='yes' visibility='default' is-declaration-only='yes' id='69121087'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='unnorm_closed_form_create' mangled-name='unnorm_closed_form_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_ridge' mangled-name='unnorm_closed_form_set_ridge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_ridge@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='ridge'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_standard_errors' mangled-name='unnorm_closed_form_set_standard_errors' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_standard_errors@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='657ba906' name='when'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_penalties' mangled-name='unnorm_closed_form_set_penalties' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_penalties@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a6370261' name='penalties'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_path' mangled-name='unnorm_closed_form_set_path' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_path@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_penalties'/>
      <parameter type-id='a0eb0f08' name='ratio'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_ebic' mangled-name='unnorm_closed_form_set_ebic' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_ebic@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='gamma'/>
      <parameter type-id='95e97e5e' name='calibrated'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_closed_form_set_diagonal_multiplier' mangled-name='unnorm_closed_form_set_diagonal_multiplier' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_closed_form_set_diagonal_multiplier@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='multiplier'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_complex_cells_create' mangled-name='unnorm_complex_cells_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_complex_cells_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_places'/>
      <parameter type-id='9da381c4' name='n_orientations'/>
      <parameter type-id='a6370261' name='frequencies'/>
      <parameter type-id='9da381c4' name='n_bands'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_conditional_nce_create' mangled-name='unnorm_conditional_nce_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_conditional_nce_create@@UNNORM_1.1'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_conditional_nce_set_noise_scale' mangled-name='unnorm_conditional_nce_set_noise_scale' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_conditional_nce_set_noise_scale@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='scale'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_conditional_nce_set_noise_pairs' mangled-name='unnorm_conditional_nce_set_noise_pairs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_conditional_nce_set_noise_pairs@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_pairs'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_conditional_nce_set_standard_errors' mangled-name='unnorm_conditional_nce_set_standard_errors' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_conditional_nce_set_standard_errors@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='657ba906' name='when'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_contrastive_divergence_create' mangled-name='unnorm_contrastive_divergence_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_contrastive_divergence_create@@UNNORM_1.1'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_contrastive_divergence_set_steps' mangled-name='unnorm_contrastive_divergence_set_steps' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_contrastive_divergence_set_steps@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='k'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_contrastive_divergence_set_persistent' mangled-name='unnorm_contrastive_divergence_set_persistent' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_contrastive_divergence_set_persistent@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='95e97e5e' name='persistent'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_contrastive_divergence_set_chains' mangled-name='unnorm_contrastive_divergence_set_chains' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_contrastive_divergence_set_chains@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_chains'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_polychoric' mangled-name='unnorm_polychoric' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_polychoric@@UNNORM_1.1'>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a0eb0f08' name='correction'/>
      <parameter type-id='95e97e5e' name='smooth'/>
      <parameter type-id='7408d286' name='correlations'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_mark_polychoric' mangled-name='unnorm_data_mark_polychoric' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_mark_polychoric@@UNNORM_1.1'>
      <parameter type-id='43b4ffe1' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_parallel_analysis' mangled-name='unnorm_parallel_analysis' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_parallel_analysis@@UNNORM_1.1'>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='80f4b756' name='method'/>
      <parameter type-id='9da381c4' name='n_draws'/>
      <parameter type-id='a0eb0f08' name='quantile'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='cb785ebf' name='n_factors'/>
      <parameter type-id='7408d286' name='eigenvalues'/>
      <parameter type-id='7408d286' name='thresholds'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_create' mangled-name='unnorm_custom_energy_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_parameters'/>
      <parameter type-id='a6370261' name='start'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_set_callbacks' mangled-name='unnorm_custom_energy_set_callbacks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_set_callbacks@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='d70562a3' name='log_density'/>
      <parameter type-id='d70562a3' name='gradient'/>
      <parameter type-id='d70562a3' name='score'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='95e97e5e' name='thread_safe'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_set_weighted_gradient' mangled-name='unnorm_custom_energy_set_weighted_gradient' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_set_weighted_gradient@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='170c119d' name='weighted_gradient'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_set_score_matching' mangled-name='unnorm_custom_energy_set_score_matching' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_set_score_matching@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='3b776d4b' name='score_matching'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_set_domain' mangled-name='unnorm_custom_energy_set_domain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_set_domain@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='9da381c4' name='column'/>
      <parameter type-id='a0eb0f08' name='lower'/>
      <parameter type-id='a0eb0f08' name='upper'/>
      <parameter type-id='7aceb880' name='ends'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_set_bounds' mangled-name='unnorm_custom_energy_set_bounds' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_set_bounds@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='9da381c4' name='parameter'/>
      <parameter type-id='a0eb0f08' name='lower'/>
      <parameter type-id='a0eb0f08' name='upper'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_hold' mangled-name='unnorm_custom_energy_hold' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_hold@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='505bed1a' name='indices'/>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_custom_energy_check' mangled-name='unnorm_custom_energy_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_custom_energy_check@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_f64' mangled-name='unnorm_data_from_f64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_f64@@UNNORM_1.0'>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='9da381c4' name='col_stride'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_f32' mangled-name='unnorm_data_from_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_f32@@UNNORM_1.0'>
      <parameter type-id='bc47ccdc' name='values'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='9da381c4' name='col_stride'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_sparse_f64' mangled-name='unnorm_data_from_sparse_f64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_sparse_f64@@UNNORM_1.1'>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='eaa32e2f' name='indices'/>
      <parameter type-id='eaa32e2f' name='starts'/>
      <parameter type-id='9da381c4' name='n_stored'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='95e97e5e' name='layout'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_sparse_f32' mangled-name='unnorm_data_from_sparse_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_sparse_f32@@UNNORM_1.1'>
      <parameter type-id='bc47ccdc' name='values'/>
      <parameter type-id='eaa32e2f' name='indices'/>
      <parameter type-id='eaa32e2f' name='starts'/>
      <parameter type-id='9da381c4' name='n_stored'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='95e97e5e' name='layout'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_set_weights' mangled-name='unnorm_data_set_weights' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_set_weights@@UNNORM_1.0'>
      <parameter type-id='43b4ffe1' name='data'/>
      <parameter type-id='a6370261' name='weights'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_set_labels' mangled-name='unnorm_data_set_labels' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_set_labels@@UNNORM_1.1'>
      <parameter type-id='43b4ffe1' name='data'/>
      <parameter type-id='505bed1a' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_set_groups' mangled-name='unnorm_data_set_groups' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_set_groups@@UNNORM_1.1'>
      <parameter type-id='43b4ffe1' name='data'/>
      <parameter type-id='505bed1a' name='groups'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_stream' mangled-name='unnorm_data_from_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_stream@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='cc23d8eb' name='next'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_block_set_f64' mangled-name='unnorm_block_set_f64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_block_set_f64@@UNNORM_1.0'>
      <parameter type-id='f7c48ef4' name='block'/>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='9da381c4' name='col_stride'/>
      <parameter type-id='a6370261' name='weights'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_block_set_f32' mangled-name='unnorm_block_set_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_block_set_f32@@UNNORM_1.0'>
      <parameter type-id='f7c48ef4' name='block'/>
      <parameter type-id='bc47ccdc' name='values'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='9da381c4' name='col_stride'/>
      <parameter type-id='a6370261' name='weights'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_block_set_sparse_f64' mangled-name='unnorm_block_set_sparse_f64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_block_set_sparse_f64@@UNNORM_1.1'>
      <parameter type-id='f7c48ef4' name='block'/>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='eaa32e2f' name='indices'/>
      <parameter type-id='eaa32e2f' name='starts'/>
      <parameter type-id='9da381c4' name='n_stored'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='95e97e5e' name='layout'/>
      <parameter type-id='a6370261' name='weights'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_block_set_sparse_f32' mangled-name='unnorm_block_set_sparse_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_block_set_sparse_f32@@UNNORM_1.1'>
      <parameter type-id='f7c48ef4' name='block'/>
      <parameter type-id='bc47ccdc' name='values'/>
      <parameter type-id='eaa32e2f' name='indices'/>
      <parameter type-id='eaa32e2f' name='starts'/>
      <parameter type-id='9da381c4' name='n_stored'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='95e97e5e' name='layout'/>
      <parameter type-id='a6370261' name='weights'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_set_communicator' mangled-name='unnorm_data_set_communicator' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_set_communicator@@UNNORM_1.0'>
      <parameter type-id='43b4ffe1' name='data'/>
      <parameter type-id='9da381c4' name='rank'/>
      <parameter type-id='9da381c4' name='size'/>
      <parameter type-id='e87e3f3c' name='allreduce'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_free' mangled-name='unnorm_data_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_free@@UNNORM_1.0'>
      <parameter type-id='43b4ffe1' name='data'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_data_from_covariance' mangled-name='unnorm_data_from_covariance' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_covariance@@UNNORM_1.0'>
      <parameter type-id='a6370261' name='covariance'/>
      <parameter type-id='a6370261' name='mean'/>
      <parameter type-id='9da381c4' name='n_cols'/>
      <parameter type-id='a0eb0f08' name='n_samples'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_kind_name' mangled-name='unnorm_kind_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_kind_name@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_kind_size' mangled-name='unnorm_kind_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_kind_size@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_kind_option' mangled-name='unnorm_kind_option' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_kind_option@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_kind_array' mangled-name='unnorm_kind_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_kind_array@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_kind_method' mangled-name='unnorm_kind_method' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_kind_method@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_option_choice' mangled-name='unnorm_option_choice' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_option_choice@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='option'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_option_default_choice' mangled-name='unnorm_option_default_choice' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_option_default_choice@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='option'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_option_range' mangled-name='unnorm_option_range' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_option_range@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='option'/>
      <parameter type-id='7408d286' name='initial'/>
      <parameter type-id='7408d286' name='least'/>
      <parameter type-id='7408d286' name='most'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_option_role_of' mangled-name='unnorm_option_role_of' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_option_role_of@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='option'/>
      <parameter type-id='618ea461' name='role'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_array_dimension' mangled-name='unnorm_array_dimension' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_array_dimension@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='array'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_array_role_of' mangled-name='unnorm_array_role_of' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_array_role_of@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='80f4b756' name='array'/>
      <parameter type-id='776218c3' name='role'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_create' mangled-name='unnorm_model_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_create@@UNNORM_1.1'>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='13956559' name='names'/>
      <parameter type-id='505bed1a' name='sizes'/>
      <parameter type-id='9da381c4' name='n_sizes'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_domain_name' mangled-name='unnorm_domain_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_domain_name@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_domain' mangled-name='unnorm_model_domain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_domain@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='column'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_interval' mangled-name='unnorm_model_interval' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_interval@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='column'/>
      <parameter type-id='7408d286' name='lower'/>
      <parameter type-id='7408d286' name='upper'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_point' mangled-name='unnorm_model_point' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_point@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='7408d286' name='row'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_tile_rows' mangled-name='unnorm_tile_rows' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_tile_rows@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='n_cols'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_em_create' mangled-name='unnorm_em_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_em_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_em_set_starts' mangled-name='unnorm_em_set_starts' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_em_set_starts@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_starts'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_em_set_acceleration' mangled-name='unnorm_em_set_acceleration' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_em_set_acceleration@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='95e97e5e' name='accelerate'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_em_set_least_gain' mangled-name='unnorm_em_set_least_gain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_em_set_least_gain@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='gain'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_information_criterion' mangled-name='unnorm_information_criterion' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_information_criterion@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='f28f7f95' name='criterion'/>
      <parameter type-id='7408d286' name='value'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_information_criterion_reported' mangled-name='unnorm_information_criterion_reported' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_information_criterion_reported@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='f28f7f95' name='criterion'/>
      <parameter type-id='7408d286' name='value'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_select_model' mangled-name='unnorm_select_model' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_select_model@@UNNORM_1.0'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='17e7640f' name='models'/>
      <parameter type-id='9da381c4' name='n_models'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='f28f7f95' name='criterion'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='cb785ebf' name='best'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_select_model_reported' mangled-name='unnorm_select_model_reported' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_select_model_reported@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='17e7640f' name='models'/>
      <parameter type-id='9da381c4' name='n_models'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='f28f7f95' name='criterion'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='cb785ebf' name='best'/>
      <parameter type-id='a68ce3af' name='reports'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_search_models' mangled-name='unnorm_search_models' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_search_models@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='17e7640f' name='models'/>
      <parameter type-id='9da381c4' name='n_models'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='f28f7f95' name='criterion'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='cb785ebf' name='best'/>
      <parameter type-id='a68ce3af' name='reports'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_fit' mangled-name='unnorm_fit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_fit@@UNNORM_1.0'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_objective' mangled-name='unnorm_objective' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_objective@@UNNORM_1.0'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='objective'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_plug_in_create' mangled-name='unnorm_plug_in_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_plug_in_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_seed' mangled-name='unnorm_estimator_set_seed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_seed@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_max_iterations' mangled-name='unnorm_estimator_set_max_iterations' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_max_iterations@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='max_iterations'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_tolerance' mangled-name='unnorm_estimator_set_tolerance' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_tolerance@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='tolerance'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_precision' mangled-name='unnorm_estimator_set_precision' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_precision@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='98e3cd6a' name='precision'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_warm_start' mangled-name='unnorm_estimator_set_warm_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_warm_start@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='95e97e5e' name='warm_start'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_cache_budget' mangled-name='unnorm_estimator_set_cache_budget' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_cache_budget@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_bytes'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_batch_size' mangled-name='unnorm_estimator_set_batch_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_batch_size@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_set_progress' mangled-name='unnorm_estimator_set_progress' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_set_progress@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='f459f6b6' name='progress'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_free' mangled-name='unnorm_estimator_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_free@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_estimator_check' mangled-name='unnorm_estimator_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_check@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_transform_width' mangled-name='unnorm_transform_width' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_transform_width@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='cb785ebf' name='n_outputs'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_transform' mangled-name='unnorm_transform' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_transform@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='outputs'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_transform_f32' mangled-name='unnorm_transform_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_transform_f32@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='361f7a7d' name='outputs'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_transform' mangled-name='unnorm_data_from_transform' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_transform@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='source'/>
      <parameter type-id='98e3cd6a' name='precision'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_inverse_transform' mangled-name='unnorm_inverse_transform' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_inverse_transform@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='outputs'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_inverse_transform_f32' mangled-name='unnorm_inverse_transform_f32' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_inverse_transform_f32@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='outputs'/>
      <parameter type-id='361f7a7d' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_impute' mangled-name='unnorm_impute' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_impute@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_log_unnormalized' mangled-name='unnorm_log_unnormalized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_log_unnormalized@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_log_density' mangled-name='unnorm_log_density' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_log_density@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_grad_log_density' mangled-name='unnorm_grad_log_density' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_grad_log_density@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='gradients'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_log_partition' mangled-name='unnorm_log_partition' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_log_partition@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='7408d286' name='log_partition'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_log_partition_error' mangled-name='unnorm_log_partition_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_log_partition_error@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='7408d286' name='error'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sample' mangled-name='unnorm_sample' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sample@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_exponential_family_create' mangled-name='unnorm_exponential_family_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_exponential_family_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='80f4b756' name='family'/>
      <parameter type-id='9da381c4' name='degree'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_exponential_family_create_custom' mangled-name='unnorm_exponential_family_create_custom' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_exponential_family_create_custom@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_statistics'/>
      <parameter type-id='7871b961' name='statistics'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_exponential_family_set_statistics' mangled-name='unnorm_exponential_family_set_statistics' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_exponential_family_set_statistics@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='7871b961' name='statistics'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_exponential_family_statistic_name' mangled-name='unnorm_exponential_family_statistic_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_exponential_family_statistic_name@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='index'/>
      <parameter type-id='26a90f95' name='name'/>
      <parameter type-id='9da381c4' name='capacity'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_analysis_create' mangled-name='unnorm_factor_analysis_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_analysis_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pca_create' mangled-name='unnorm_pca_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pca_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_analysis_rotate' mangled-name='unnorm_factor_analysis_rotate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_analysis_rotate@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='criterion'/>
      <parameter type-id='95e97e5e' name='normalize'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_analysis_summarize' mangled-name='unnorm_factor_analysis_summarize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_analysis_summarize@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='13956559' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='7fc0511f' name='summary'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_covariance' mangled-name='unnorm_factor_covariance' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_covariance@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='7408d286' name='covariance'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_precision' mangled-name='unnorm_factor_precision' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_precision@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='7408d286' name='precision'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_mixture_create' mangled-name='unnorm_factor_mixture_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_mixture_create@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='n_factors'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_mixture_predict' mangled-name='unnorm_factor_mixture_predict' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_mixture_predict@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_factor_mixture_sample' mangled-name='unnorm_factor_mixture_sample' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_factor_mixture_sample@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_gaussian_mixture_create' mangled-name='unnorm_gaussian_mixture_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_gaussian_mixture_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_gaussian_mixture_predict' mangled-name='unnorm_gaussian_mixture_predict' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_gaussian_mixture_predict@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_gaussian_mixture_sample' mangled-name='unnorm_gaussian_mixture_sample' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_gaussian_mixture_sample@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_ica_create' mangled-name='unnorm_ica_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_ica_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_ica_remove_sources' mangled-name='unnorm_ica_remove_sources' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_ica_remove_sources@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='505bed1a' name='sources'/>
      <parameter type-id='9da381c4' name='n_sources'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_overcomplete_ica_create' mangled-name='unnorm_overcomplete_ica_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_overcomplete_ica_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='n_filters'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_image_from_pixels' mangled-name='unnorm_image_from_pixels' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_image_from_pixels@@UNNORM_1.1'>
      <parameter type-id='eaa32e2f' name='pixels'/>
      <parameter type-id='2327251f' name='type'/>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='9da381c4' name='n_channels'/>
      <parameter type-id='1575ae9a' name='image'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_image_set_strides' mangled-name='unnorm_image_set_strides' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_image_set_strides@@UNNORM_1.1'>
      <parameter type-id='88799f14' name='image'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='9da381c4' name='col_stride'/>
      <parameter type-id='9da381c4' name='channel_stride'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_image_free' mangled-name='unnorm_image_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_image_free@@UNNORM_1.1'>
      <parameter type-id='88799f14' name='image'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_data_set_block_length' mangled-name='unnorm_data_set_block_length' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_set_block_length@@UNNORM_1.1'>
      <parameter type-id='43b4ffe1' name='data'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_exponential_family_hold' mangled-name='unnorm_exponential_family_hold' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_exponential_family_hold@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='505bed1a' name='indices'/>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimator_criterion' mangled-name='unnorm_estimator_criterion' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimator_criterion@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='value'/>
      <parameter type-id='7408d286' name='penalty'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_check_comparable' mangled-name='unnorm_check_comparable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_check_comparable@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='dd4be7c2' name='other_estimator'/>
      <parameter type-id='6744299b' name='other_model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_select_model_by_estimators' mangled-name='unnorm_select_model_by_estimators' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_select_model_by_estimators@@UNNORM_1.1'>
      <parameter type-id='236e7f25' name='estimators'/>
      <parameter type-id='17e7640f' name='models'/>
      <parameter type-id='9da381c4' name='n_models'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='cb785ebf' name='best'/>
      <parameter type-id='a68ce3af' name='reports'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_layered_create' mangled-name='unnorm_layered_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_layered_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_layers'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_layered_log_direction_ratio' mangled-name='unnorm_layered_log_direction_ratio' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_layered_log_direction_ratio@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_likelihood_create' mangled-name='unnorm_likelihood_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_likelihood_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_likelihood_set_orthogonal' mangled-name='unnorm_likelihood_set_orthogonal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_likelihood_set_orthogonal@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='95e97e5e' name='orthogonal'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_likelihood_set_extended' mangled-name='unnorm_likelihood_set_extended' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_likelihood_set_extended@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='95e97e5e' name='extended'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_clone' mangled-name='unnorm_model_clone' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_clone@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='eea9b1fa' name='clone'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_free' mangled-name='unnorm_model_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_free@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_model_kind' mangled-name='unnorm_model_kind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_kind@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_size' mangled-name='unnorm_model_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_size@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='cb785ebf' name='size'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_requested_size' mangled-name='unnorm_model_requested_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_requested_size@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='cb785ebf' name='size'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_set_choice' mangled-name='unnorm_model_set_choice' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_set_choice@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='choice'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_choice' mangled-name='unnorm_model_choice' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_choice@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7d3cd834' name='choice'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_set_number' mangled-name='unnorm_model_set_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_set_number@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='a0eb0f08' name='number'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_number' mangled-name='unnorm_model_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_number@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7408d286' name='number'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_array_name' mangled-name='unnorm_model_array_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_array_name@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_missing_array' mangled-name='unnorm_model_missing_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_missing_array@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_shape' mangled-name='unnorm_model_shape' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_shape@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='cb785ebf' name='n_dims'/>
      <parameter type-id='cb785ebf' name='shape'/>
      <parameter type-id='9da381c4' name='capacity'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_get' mangled-name='unnorm_model_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_get@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_set' mangled-name='unnorm_model_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_set@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='a6370261' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_set_domain' mangled-name='unnorm_model_set_domain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_set_domain@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='9da381c4' name='column'/>
      <parameter type-id='80f4b756' name='domain'/>
      <parameter type-id='a0eb0f08' name='lower'/>
      <parameter type-id='a0eb0f08' name='upper'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_fix' mangled-name='unnorm_model_fix' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_fix@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='95e97e5e' name='fixed'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_set_text' mangled-name='unnorm_model_set_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_set_text@@UNNORM_1.0'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='80f4b756' name='text'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_text' mangled-name='unnorm_model_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_text@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_model_save' mangled-name='unnorm_model_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_save@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='80f4b756' name='path'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_load' mangled-name='unnorm_model_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_load@@UNNORM_1.0'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_byte_count' mangled-name='unnorm_model_byte_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_byte_count@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_model_to_bytes' mangled-name='unnorm_model_to_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_to_bytes@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_from_bytes' mangled-name='unnorm_model_from_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_from_bytes@@UNNORM_1.0'>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_nce_create' mangled-name='unnorm_nce_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_nce_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_nce_set_noise_ratio' mangled-name='unnorm_nce_set_noise_ratio' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_nce_set_noise_ratio@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='ratio'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_nce_set_noise_model' mangled-name='unnorm_nce_set_noise_model' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_nce_set_noise_model@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='6744299b' name='noise'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_nce_set_noise_samples' mangled-name='unnorm_nce_set_noise_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_nce_set_noise_samples@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='524dd844' name='samples'/>
      <parameter type-id='d2f8dffd' name='log_density'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_nce_set_standard_errors' mangled-name='unnorm_nce_set_standard_errors' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_nce_set_standard_errors@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='657ba906' name='when'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_network_create' mangled-name='unnorm_network_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_network_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_layers'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_partial_fit' mangled-name='unnorm_partial_fit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_partial_fit@@UNNORM_1.1'>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_model_weight_seen' mangled-name='unnorm_model_weight_seen' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_weight_seen@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_model_drop_history' mangled-name='unnorm_model_drop_history' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_model_drop_history@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_patch_prior_create' mangled-name='unnorm_patch_prior_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_patch_prior_create@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_patch_prior_fit' mangled-name='unnorm_patch_prior_fit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_patch_prior_fit@@UNNORM_1.1'>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='6afad97c' name='images'/>
      <parameter type-id='505bed1a' name='heights'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='a0eb0f08' name='data_range'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_patch_prior_builtin' mangled-name='unnorm_patch_prior_builtin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_patch_prior_builtin@@UNNORM_1.1'>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_isa_create' mangled-name='unnorm_isa_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_isa_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='subspace_size'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_topographic_ica_create' mangled-name='unnorm_topographic_ica_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_topographic_ica_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='grid_rows'/>
      <parameter type-id='9da381c4' name='grid_cols'/>
      <parameter type-id='9da381c4' name='radius'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_two_layer_create' mangled-name='unnorm_two_layer_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_two_layer_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='9da381c4' name='n_filters'/>
      <parameter type-id='9da381c4' name='n_pools'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_create' mangled-name='unnorm_pseudo_likelihood_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_create@@UNNORM_1.1'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_ridge' mangled-name='unnorm_pseudo_likelihood_set_ridge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_ridge@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='ridge'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_field_ridge' mangled-name='unnorm_pseudo_likelihood_set_field_ridge' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_field_ridge@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='ridge'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_penalties' mangled-name='unnorm_pseudo_likelihood_set_penalties' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_penalties@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a6370261' name='penalties'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_path' mangled-name='unnorm_pseudo_likelihood_set_path' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_path@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_penalties'/>
      <parameter type-id='a0eb0f08' name='ratio'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_ebic' mangled-name='unnorm_pseudo_likelihood_set_ebic' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_ebic@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='a0eb0f08' name='gamma'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_pseudo_likelihood_set_standard_errors' mangled-name='unnorm_pseudo_likelihood_set_standard_errors' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_pseudo_likelihood_set_standard_errors@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='657ba906' name='when'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_similarity_weights' mangled-name='unnorm_similarity_weights' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_similarity_weights@@UNNORM_1.1'>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a0eb0f08' name='identity'/>
      <parameter type-id='7408d286' name='weights'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_random_field_create' mangled-name='unnorm_random_field_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_random_field_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='9da381c4' name='n_filters'/>
      <parameter type-id='9da381c4' name='filter_size'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_random_field_log_unnormalized' mangled-name='unnorm_random_field_log_unnormalized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_random_field_log_unnormalized@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='a6370261' name='images'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_random_field_grad_log_density' mangled-name='unnorm_random_field_grad_log_density' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_random_field_grad_log_density@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='a6370261' name='images'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='7408d286' name='gradients'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_random_field_denoise' mangled-name='unnorm_random_field_denoise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_random_field_denoise@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='a6370261' name='noisy'/>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='a0eb0f08' name='noise_deviation'/>
      <parameter type-id='a0eb0f08' name='prior_weight'/>
      <parameter type-id='7408d286' name='denoised'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_report_stop' mangled-name='unnorm_report_stop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_stop@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='ee63d1fe'/>
    </function-decl>
    <function-decl name='unnorm_report_iterations' mangled-name='unnorm_report_iterations' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_iterations@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_report_passes' mangled-name='unnorm_report_passes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_passes@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_report_objective' mangled-name='unnorm_report_objective' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_objective@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_report_log_partition' mangled-name='unnorm_report_log_partition' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_log_partition@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_report_log_partition_error' mangled-name='unnorm_report_log_partition_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_log_partition_error@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_report_noise_scale' mangled-name='unnorm_report_noise_scale' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_noise_scale@@UNNORM_1.1'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_report_trace_length' mangled-name='unnorm_report_trace_length' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_trace_length@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_report_trace' mangled-name='unnorm_report_trace' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_trace@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <parameter type-id='7408d286' name='trace'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_report_warning' mangled-name='unnorm_report_warning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_warning@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='82112b8a'/>
    </function-decl>
    <function-decl name='unnorm_report_warning_text' mangled-name='unnorm_report_warning_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_warning_text@@UNNORM_1.0'>
      <parameter type-id='e987cd0a' name='report'/>
      <parameter type-id='9da381c4' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_report_free' mangled-name='unnorm_report_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_report_free@@UNNORM_1.0'>
      <parameter type-id='3d6c56df' name='report'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_restoration_create' mangled-name='unnorm_restoration_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_create@@UNNORM_1.1'>
      <parameter type-id='1780e773' name='options'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_restoration_free' mangled-name='unnorm_restoration_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_free@@UNNORM_1.1'>
      <parameter type-id='519aae8b' name='options'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_restoration_set_quality' mangled-name='unnorm_restoration_set_quality' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_set_quality@@UNNORM_1.1'>
      <parameter type-id='519aae8b' name='options'/>
      <parameter type-id='abd80a53' name='quality'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_restoration_set_data_range' mangled-name='unnorm_restoration_set_data_range' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_set_data_range@@UNNORM_1.1'>
      <parameter type-id='519aae8b' name='options'/>
      <parameter type-id='a0eb0f08' name='data_range'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_restoration_set_result_type' mangled-name='unnorm_restoration_set_result_type' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_set_result_type@@UNNORM_1.1'>
      <parameter type-id='519aae8b' name='options'/>
      <parameter type-id='2327251f' name='type'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_restoration_set_prior_weight' mangled-name='unnorm_restoration_set_prior_weight' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_restoration_set_prior_weight@@UNNORM_1.1'>
      <parameter type-id='519aae8b' name='options'/>
      <parameter type-id='a0eb0f08' name='prior_weight'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_estimate_noise' mangled-name='unnorm_estimate_noise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_estimate_noise@@UNNORM_1.1'>
      <parameter type-id='fd652fd3' name='image'/>
      <parameter type-id='7408d286' name='noise_deviation'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_denoise' mangled-name='unnorm_denoise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_denoise@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='prior'/>
      <parameter type-id='cba807b8' name='options'/>
      <parameter type-id='fd652fd3' name='image'/>
      <parameter type-id='a0eb0f08' name='noise_deviation'/>
      <parameter type-id='eaa32e2f' name='restored'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_inpaint' mangled-name='unnorm_inpaint' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_inpaint@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='prior'/>
      <parameter type-id='cba807b8' name='options'/>
      <parameter type-id='fd652fd3' name='image'/>
      <parameter type-id='9f7200cf' name='missing'/>
      <parameter type-id='9da381c4' name='missing_length'/>
      <parameter type-id='a0eb0f08' name='noise_deviation'/>
      <parameter type-id='eaa32e2f' name='restored'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_deblur' mangled-name='unnorm_deblur' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_deblur@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='prior'/>
      <parameter type-id='cba807b8' name='options'/>
      <parameter type-id='fd652fd3' name='image'/>
      <parameter type-id='a6370261' name='kernel'/>
      <parameter type-id='9da381c4' name='kernel_height'/>
      <parameter type-id='9da381c4' name='kernel_width'/>
      <parameter type-id='a0eb0f08' name='noise_deviation'/>
      <parameter type-id='eaa32e2f' name='restored'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_set_threads' mangled-name='unnorm_set_threads' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_set_threads@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_threads'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_threads' mangled-name='unnorm_threads' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_threads@@UNNORM_1.0'>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_set_interrupt' mangled-name='unnorm_set_interrupt' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_set_interrupt@@UNNORM_1.0'>
      <parameter type-id='6fff2176' name='check'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_blas_name' mangled-name='unnorm_blas_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_blas_name@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_blas_kernel' mangled-name='unnorm_blas_kernel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_blas_kernel@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_blas_threading' mangled-name='unnorm_blas_threading' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_blas_threading@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_instruction_set' mangled-name='unnorm_instruction_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_instruction_set@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_vector_math' mangled-name='unnorm_vector_math' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_vector_math@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_sampler_create' mangled-name='unnorm_sampler_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_create@@UNNORM_1.0'>
      <parameter type-id='01881aeb' name='sampler'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_free' mangled-name='unnorm_sampler_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_free@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_sampler_set_seed' mangled-name='unnorm_sampler_set_seed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_set_seed@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_set_chains' mangled-name='unnorm_sampler_set_chains' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_set_chains@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='9da381c4' name='n_chains'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_set_warmup' mangled-name='unnorm_sampler_set_warmup' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_set_warmup@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='9da381c4' name='n_transitions'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_set_thinning' mangled-name='unnorm_sampler_set_thinning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_set_thinning@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='9da381c4' name='n_transitions'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_set_temperatures' mangled-name='unnorm_sampler_set_temperatures' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_set_temperatures@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='9da381c4' name='n_temperatures'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_draw' mangled-name='unnorm_sampler_draw' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_draw@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_draw_given' mangled-name='unnorm_sampler_draw_given' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_draw_given@@UNNORM_1.1'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='a6370261' name='given'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='n_given'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_anneal' mangled-name='unnorm_sampler_anneal' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_anneal@@UNNORM_1.0'>
      <parameter type-id='22c2b863' name='sampler'/>
      <parameter type-id='ca5d2a74' name='model'/>
      <parameter type-id='7408d286' name='log_partition'/>
      <parameter type-id='7408d286' name='standard_error'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sampler_acceptance' mangled-name='unnorm_sampler_acceptance' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_acceptance@@UNNORM_1.0'>
      <parameter type-id='17830988' name='sampler'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_sampler_step' mangled-name='unnorm_sampler_step' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_step@@UNNORM_1.0'>
      <parameter type-id='17830988' name='sampler'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_sampler_correlation' mangled-name='unnorm_sampler_correlation' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_correlation@@UNNORM_1.0'>
      <parameter type-id='17830988' name='sampler'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_sampler_effective_chains' mangled-name='unnorm_sampler_effective_chains' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sampler_effective_chains@@UNNORM_1.0'>
      <parameter type-id='17830988' name='sampler'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_score_matching_create' mangled-name='unnorm_score_matching_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_score_matching_create@@UNNORM_1.0'>
      <parameter type-id='e3b2c141' name='estimator'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_score_matching_set_directions' mangled-name='unnorm_score_matching_set_directions' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_score_matching_set_directions@@UNNORM_1.0'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='9da381c4' name='n_directions'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_score_matching_set_standard_errors' mangled-name='unnorm_score_matching_set_standard_errors' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_score_matching_set_standard_errors@@UNNORM_1.1'>
      <parameter type-id='912c4671' name='estimator'/>
      <parameter type-id='657ba906' name='when'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_hyvarinen_score' mangled-name='unnorm_hyvarinen_score' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_hyvarinen_score@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='loss'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sparse_coding_create' mangled-name='unnorm_sparse_coding_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sparse_coding_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sparse_coding_reconstruct' mangled-name='unnorm_sparse_coding_reconstruct' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sparse_coding_reconstruct@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sparse_coding_largest_alpha' mangled-name='unnorm_sparse_coding_largest_alpha' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sparse_coding_largest_alpha@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='7408d286' name='alpha'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sparse_coding_encode' mangled-name='unnorm_sparse_coding_encode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sparse_coding_encode@@UNNORM_1.0'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='98e3cd6a' name='precision'/>
      <parameter type-id='56f58301' name='codes'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sparse_encode' mangled-name='unnorm_sparse_encode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sparse_encode@@UNNORM_1.1'>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a6370261' name='atoms'/>
      <parameter type-id='9da381c4' name='n_atoms'/>
      <parameter type-id='80f4b756' name='method'/>
      <parameter type-id='a0eb0f08' name='alpha'/>
      <parameter type-id='a0eb0f08' name='cauchy_scale'/>
      <parameter type-id='95e97e5e' name='non_negative'/>
      <parameter type-id='9da381c4' name='n_nonzero'/>
      <parameter type-id='a0eb0f08' name='residual'/>
      <parameter type-id='98e3cd6a' name='precision'/>
      <parameter type-id='eaa32e2f' name='dense'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='56f58301' name='compressed'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_codes_rows' mangled-name='unnorm_codes_rows' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_codes_rows@@UNNORM_1.0'>
      <parameter type-id='2a445456' name='codes'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_codes_count' mangled-name='unnorm_codes_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_codes_count@@UNNORM_1.0'>
      <parameter type-id='2a445456' name='codes'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_codes_get' mangled-name='unnorm_codes_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_codes_get@@UNNORM_1.0'>
      <parameter type-id='2a445456' name='codes'/>
      <parameter type-id='cb785ebf' name='row_starts'/>
      <parameter type-id='9da381c4' name='n_starts'/>
      <parameter type-id='4aafb922' name='atoms'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='count'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_codes_free' mangled-name='unnorm_codes_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_codes_free@@UNNORM_1.0'>
      <parameter type-id='e70e95b1' name='codes'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_last_error' mangled-name='unnorm_last_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_last_error@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_stein_create' mangled-name='unnorm_stein_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_create@@UNNORM_1.1'>
      <parameter type-id='cd7a308e' name='test'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_free' mangled-name='unnorm_stein_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_free@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_seed' mangled-name='unnorm_stein_set_seed' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_seed@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_form' mangled-name='unnorm_stein_set_form' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_form@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='c5829d22' name='form'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_rows' mangled-name='unnorm_stein_set_rows' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_rows@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='989464e9' name='rows'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_draws' mangled-name='unnorm_stein_set_draws' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_draws@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='9da381c4' name='n_draws'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_refit' mangled-name='unnorm_stein_set_refit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_refit@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='657ba906' name='refit'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_set_whiten' mangled-name='unnorm_stein_set_whiten' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_set_whiten@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='657ba906' name='whiten'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_run' mangled-name='unnorm_stein_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_run@@UNNORM_1.1'>
      <parameter type-id='da691dd0' name='test'/>
      <parameter type-id='dd4be7c2' name='estimator'/>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_statistic' mangled-name='unnorm_stein_statistic' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_statistic@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_stein_p_value' mangled-name='unnorm_stein_p_value' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_p_value@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='unnorm_stein_form_used' mangled-name='unnorm_stein_form_used' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_form_used@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='c5829d22'/>
    </function-decl>
    <function-decl name='unnorm_stein_whitened' mangled-name='unnorm_stein_whitened' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_whitened@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='unnorm_stein_refitted' mangled-name='unnorm_stein_refitted' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_refitted@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='unnorm_stein_conservative' mangled-name='unnorm_stein_conservative' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_conservative@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='unnorm_stein_n_draws' mangled-name='unnorm_stein_n_draws' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_n_draws@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='unnorm_stein_draws' mangled-name='unnorm_stein_draws' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_draws@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <parameter type-id='7408d286' name='draws'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_stein_witness' mangled-name='unnorm_stein_witness' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_stein_witness@@UNNORM_1.1'>
      <parameter type-id='2a21ed6b' name='test'/>
      <parameter type-id='524dd844' name='points'/>
      <parameter type-id='7408d286' name='values'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_gabor_stimuli' mangled-name='unnorm_gabor_stimuli' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_gabor_stimuli@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='a6370261' name='gabors'/>
      <parameter type-id='9da381c4' name='n_stimuli'/>
      <parameter type-id='a0eb0f08' name='envelope'/>
      <parameter type-id='7408d286' name='stimuli'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_angle_stimuli' mangled-name='unnorm_angle_stimuli' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_angle_stimuli@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='a0eb0f08' name='x'/>
      <parameter type-id='a0eb0f08' name='y'/>
      <parameter type-id='a0eb0f08' name='arm_length'/>
      <parameter type-id='a0eb0f08' name='width'/>
      <parameter type-id='7408d286' name='stimuli'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_gabor_tuning' mangled-name='unnorm_gabor_tuning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_gabor_tuning@@UNNORM_1.1'>
      <parameter type-id='a8b1d884' name='respond'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='9da381c4' name='n_units'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='a6370261' name='gabors'/>
      <parameter type-id='9da381c4' name='n_stimuli'/>
      <parameter type-id='9da381c4' name='n_phases'/>
      <parameter type-id='a0eb0f08' name='envelope'/>
      <parameter type-id='a0eb0f08' name='amplitude'/>
      <parameter type-id='a6370261' name='backgrounds'/>
      <parameter type-id='9da381c4' name='n_backgrounds'/>
      <parameter type-id='7292109c' name='cancels'/>
      <parameter type-id='7408d286' name='responses'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_angle_tuning' mangled-name='unnorm_angle_tuning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_angle_tuning@@UNNORM_1.1'>
      <parameter type-id='a8b1d884' name='respond'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='9da381c4' name='n_units'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_places'/>
      <parameter type-id='a0eb0f08' name='arm_length'/>
      <parameter type-id='a6370261' name='widths'/>
      <parameter type-id='9da381c4' name='n_widths'/>
      <parameter type-id='a0eb0f08' name='luminance'/>
      <parameter type-id='7292109c' name='saturates'/>
      <parameter type-id='7408d286' name='results'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_student_mixture_create' mangled-name='unnorm_student_mixture_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_student_mixture_create@@UNNORM_1.1'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_student_mixture_predict' mangled-name='unnorm_student_mixture_predict' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_student_mixture_predict@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='524dd844' name='data'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_student_mixture_sample' mangled-name='unnorm_student_mixture_sample' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_student_mixture_sample@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='7408d286' name='rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='cb785ebf' name='labels'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summarize' mangled-name='unnorm_summarize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summarize@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='13956559' name='labels'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a0eb0f08' name='level'/>
      <parameter type-id='7fc0511f' name='summary'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summary_add_fact' mangled-name='unnorm_summary_add_fact' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summary_add_fact@@UNNORM_1.1'>
      <parameter type-id='48e159ef' name='summary'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='text'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summary_add_note' mangled-name='unnorm_summary_add_note' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summary_add_note@@UNNORM_1.1'>
      <parameter type-id='48e159ef' name='summary'/>
      <parameter type-id='80f4b756' name='text'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summary_text' mangled-name='unnorm_summary_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summary_text@@UNNORM_1.1'>
      <parameter type-id='48e159ef' name='summary'/>
      <parameter type-id='7d3cd834' name='text'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summary_html' mangled-name='unnorm_summary_html' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summary_html@@UNNORM_1.1'>
      <parameter type-id='48e159ef' name='summary'/>
      <parameter type-id='7d3cd834' name='text'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_summary_free' mangled-name='unnorm_summary_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_summary_free@@UNNORM_1.1'>
      <parameter type-id='48e159ef' name='summary'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='unnorm_version' mangled-name='unnorm_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_version@@UNNORM_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='unnorm_standardize_image' mangled-name='unnorm_standardize_image' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_standardize_image@@UNNORM_1.0'>
      <parameter type-id='7408d286' name='pixels'/>
      <parameter type-id='9da381c4' name='n_pixels'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_whiten_image' mangled-name='unnorm_whiten_image' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_whiten_image@@UNNORM_1.0'>
      <parameter type-id='7408d286' name='pixels'/>
      <parameter type-id='9da381c4' name='height'/>
      <parameter type-id='9da381c4' name='width'/>
      <parameter type-id='a0eb0f08' name='cutoff'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_sample_patches' mangled-name='unnorm_sample_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_sample_patches@@UNNORM_1.0'>
      <parameter type-id='6afad97c' name='images'/>
      <parameter type-id='505bed1a' name='heights'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='7408d286' name='patches'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_place_patches' mangled-name='unnorm_place_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_place_patches@@UNNORM_1.1'>
      <parameter type-id='6afad97c' name='images'/>
      <parameter type-id='505bed1a' name='heights'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='a0eb0f08' name='most_varied'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='cb785ebf' name='origins'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_cut_patches' mangled-name='unnorm_cut_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_cut_patches@@UNNORM_1.1'>
      <parameter type-id='6afad97c' name='images'/>
      <parameter type-id='505bed1a' name='heights'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='505bed1a' name='origins'/>
      <parameter type-id='7408d286' name='patches'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_best_patches' mangled-name='unnorm_best_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_best_patches@@UNNORM_1.1'>
      <parameter type-id='a6370261' name='responses'/>
      <parameter type-id='505bed1a' name='origins'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='cb785ebf' name='best'/>
      <parameter type-id='9da381c4' name='count'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_data_from_images' mangled-name='unnorm_data_from_images' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_data_from_images@@UNNORM_1.0'>
      <parameter type-id='6afad97c' name='images'/>
      <parameter type-id='505bed1a' name='heights'/>
      <parameter type-id='505bed1a' name='widths'/>
      <parameter type-id='9da381c4' name='n_images'/>
      <parameter type-id='9da381c4' name='patch_size'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='9c313c2d' name='seed'/>
      <parameter type-id='60eeac91' name='data'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_remove_patch_means' mangled-name='unnorm_remove_patch_means' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_remove_patch_means@@UNNORM_1.0'>
      <parameter type-id='7408d286' name='patches'/>
      <parameter type-id='9da381c4' name='n_patches'/>
      <parameter type-id='9da381c4' name='n_pixels'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_contrast_normalization_create' mangled-name='unnorm_contrast_normalization_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_contrast_normalization_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_mosaic_size' mangled-name='unnorm_mosaic_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_mosaic_size@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_filters'/>
      <parameter type-id='9da381c4' name='filter_height'/>
      <parameter type-id='9da381c4' name='filter_width'/>
      <parameter type-id='9da381c4' name='n_columns'/>
      <parameter type-id='cb785ebf' name='height'/>
      <parameter type-id='cb785ebf' name='width'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_mosaic' mangled-name='unnorm_mosaic' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_mosaic@@UNNORM_1.0'>
      <parameter type-id='a6370261' name='filters'/>
      <parameter type-id='9da381c4' name='n_filters'/>
      <parameter type-id='9da381c4' name='filter_height'/>
      <parameter type-id='9da381c4' name='filter_width'/>
      <parameter type-id='9da381c4' name='n_columns'/>
      <parameter type-id='ae3e8ca6' name='pixels'/>
      <parameter type-id='9da381c4' name='length'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_wald_test' mangled-name='unnorm_wald_test' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_wald_test@@UNNORM_1.1'>
      <parameter type-id='6744299b' name='model'/>
      <parameter type-id='a6370261' name='restrictions'/>
      <parameter type-id='9da381c4' name='n_rows'/>
      <parameter type-id='9da381c4' name='length'/>
      <parameter type-id='a6370261' name='targets'/>
      <parameter type-id='7408d286' name='statistic'/>
      <parameter type-id='cb785ebf' name='degrees_of_freedom'/>
      <parameter type-id='7408d286' name='p_value'/>
      <parameter type-id='a68ce3af' name='report'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-decl name='unnorm_whitening_create' mangled-name='unnorm_whitening_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='unnorm_whitening_create@@UNNORM_1.0'>
      <parameter type-id='9da381c4' name='n_features'/>
      <parameter type-id='9da381c4' name='n_components'/>
      <parameter type-id='eea9b1fa' name='model'/>
      <return type-id='063cf118'/>
    </function-decl>
    <function-type size-in-bits='64' id='749689cb'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='c095ba02'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='7408d286'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='0fc7dcf5'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='7408d286'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='436f2915'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7408d286'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='515b99e3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7408d286'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='3da1685d'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='7408d286'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='550473d5'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='9da381c4'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='05db7de3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='6744299b'/>
      <return type-id='063cf118'/>
    </function-type>
    <function-type size-in-bits='64' id='0904ff53'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='f7c48ef4'/>
      <return type-id='063cf118'/>
    </function-type>
  </abi-instr>
</abi-corpus>
