# It may hold a password.
- name: Read slurm.conf
  ansible.builtin.slurp: {src: "{{ gpuinv_slurm_conf }}"}
  register: gpuinv_slurm_text
  no_log: true

- name: Refuse to override the site's own settings
  ansible.builtin.assert:
    that: gpuinv_slurm_text.content | b64decode is not search('(?im)^[ \t]*' ~ item ~ '[ \t]*=')
    fail_msg: "{{ gpuinv_slurm_conf }} sets {{ item }}; remove it there or from gpuinv_slurm_settings"
    quiet: true
  loop: "{{ gpuinv_slurm_settings | list }}"

- name: Name the scripts
  ansible.builtin.copy:
    content: |
      # Written by Ansible, which undoes changes.
      {% for key, value in gpuinv_slurm_settings.items() %}
      {{ key }}={{ value }}
      {% endfor %}
    dest: "{{ gpuinv_slurm_conf | dirname }}/gpuinv.conf"
    mode: "0644"

- name: Include them in slurm.conf
  ansible.builtin.lineinfile:
    path: "{{ gpuinv_slurm_conf }}"
    line: Include {{ gpuinv_slurm_conf | dirname }}/gpuinv.conf

- name: Link gres.conf to the agent's
  when: gpuinv_gres_conf | bool
  vars: {link: "{{ gpuinv_slurm_conf | dirname }}/gres.conf"}
  block:
    - name: Look at gres.conf
      ansible.builtin.stat: {path: "{{ link }}"}
      register: gpuinv_gres

    - name: Refuse to replace the site's own
      ansible.builtin.assert:
        that: not gpuinv_gres.stat.exists or gpuinv_gres.stat.lnk_target | default('') == '/var/lib/gpuinv/gres.conf'
        fail_msg: "{{ link }} is not gpuinv's; move it away, or set gpuinv_gres_conf to false"
        quiet: true

    # By force, since the agent's first scan may not have ended.
    - name: Make the link
      ansible.builtin.file: {src: /var/lib/gpuinv/gres.conf, dest: "{{ link }}", state: link, force: true, follow: false}
