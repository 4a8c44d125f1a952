"""What admins and operators manage: tenants, members, keys and the audit log."""
