# The loop is over the keys alone, so that no secret is ever a loop's item.
- name: Write the tokens and keys of {{ gpuinv_service }}
  ansible.builtin.copy:
    content: "{{ gpuinv_secrets[gpuinv_service][item] }}"
    dest: /etc/gpuinv/{{ gpuinv_service }}.{{ item }}
    owner: root
    group: "{{ gpuinv_service | replace('-agent', '') }}"
    mode: "0640"
  loop: "{{ gpuinv_secrets[gpuinv_service] | dict2items | selectattr('value') | map(attribute='key') | list }}"
  no_log: true
  diff: false
  notify: Restart gpuinv
