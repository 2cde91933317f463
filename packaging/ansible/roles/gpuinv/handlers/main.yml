# Not a reload, which would leave the collector's address and database as they were.
- name: Restart gpuinv
  ansible.builtin.systemd: {name: "{{ item }}", state: restarted}
  loop: "{{ gpuinv_services }}"
