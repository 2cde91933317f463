gpuinv_services: >-
  {{ ['gpuinv-collector'] * (gpuinv_collector | bool) + ['gpuinv-agent'] * (gpuinv_agent | bool) }}
gpuinv_packages: "{{ ['gpuinv'] + gpuinv_services }}"
gpuinv_is_debian: "{{ ansible_facts.os_family == 'Debian' }}"
gpuinv_package_cache: /var/cache/gpuinv-packages

# The files that hold keys and tokens, by their key in the configuration. An empty one is left out.
gpuinv_secrets:
  gpuinv-agent:
    token_file: "{{ gpuinv_write_token }}"
    ca_file: "{{ gpuinv_ca }}"
  gpuinv-collector:
    write_token_file: "{{ gpuinv_write_token }}"
    read_token_file: "{{ gpuinv_read_token }}"
    admin_token_file: |-
      {% for name, token in gpuinv_admin_tokens.items() %}
      {{ token }} {{ name }}
      {% endfor %}
    cert_file: "{{ gpuinv_cert }}"
    key_file: "{{ gpuinv_key }}"
